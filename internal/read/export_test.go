package read

const SpoolMemory = spoolMemory

var OverUnpacked = overUnpacked
