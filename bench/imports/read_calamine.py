"""Read a workbook of orders with calamine, and print the wall and CPU seconds that it took.

Arguments: the workbook, its number of rows and the sum of its quantities; or --version.
"""

import sys
import time

import fastexcel


def main(args: list[str]) -> None:
    if args == ["--version"]:
        print("fastexcel", fastexcel.__version__)
        return
    path, rows, quantities = args
    wall, cpu = time.perf_counter(), time.process_time()
    orders = fastexcel.read_excel(path).load_sheet(0, eager=True)
    print(time.perf_counter() - wall, time.process_time() - cpu)
    if (orders.num_rows, sum(orders["quantity"].to_pylist())) != (int(rows), int(quantities)):
        sys.exit("the rows are not the table's")


if __name__ == "__main__":
    main(sys.argv[1:])
