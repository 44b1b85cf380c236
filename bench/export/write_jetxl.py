"""Write a CSV of orders to xlsx with jetxl, and print the wall and CPU seconds of the writing alone.

Arguments: the CSV and the workbook; or --version.
"""

import sys
import time
from importlib.metadata import version

import jetxl
import pyarrow  # type: ignore[import-untyped]
import pyarrow.csv  # type: ignore[import-untyped]


def main(args: list[str]) -> None:
    if args == ["--version"]:
        print("jetxl", version("jetxl"))
        return
    source, workbook = args
    orders = pyarrow.csv.read_csv(
        source,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types={"placed_at": pyarrow.timestamp("us", "UTC")},
            true_values=["t"],
            false_values=["f"],
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    wall, cpu = time.perf_counter(), time.process_time()
    jetxl.write_sheet_arrow(orders, workbook, column_formats={"total": "decimal2"})
    print(time.perf_counter() - wall, time.process_time() - cpu)


if __name__ == "__main__":
    main(sys.argv[1:])
