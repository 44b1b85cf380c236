"""Writes the files spark*.parquet, which are kept because Spark is too large for the tests to install."""

import shutil
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession  # type: ignore[import-not-found]

QUERY = """
SELECT 1Y AS tiny, CAST(-12.5 AS DECIMAL(9,2)) AS price, CAST(1e20 AS DECIMAL(30,4)) AS large, 'é' AS name,
  DATE '2024-02-29' AS day, TIMESTAMP '2024-07-01 08:30:00.000001+09:00' AS instant,
  TIMESTAMP_NTZ '2024-07-01 08:30:00' AS wall, array(1, 2) AS list, array('a', NULL) AS sparse,
  array(array(1), array(2, 3)) AS lists, array(named_struct('x', 1)) AS structs, map('k', array(1)) AS map
"""

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
for name, legacy, codec in [("spark", "false", "snappy"), ("spark-legacy", "true", "lz4")]:
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", legacy)
    with tempfile.TemporaryDirectory() as folder:
        spark.sql(QUERY).write.parquet(folder, mode="overwrite", compression=codec)
        shutil.copy(next(Path(folder).glob("*.parquet")), Path(__file__).with_name(f"{name}.parquet"))
