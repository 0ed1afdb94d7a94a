"""Runs one query on Spark: spark.py QUERY OUTPUT [TABLE SCHEMA PATH]..."""

import sys

from pyspark.sql import SparkSession


def main(query: str, output: str, *tables: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    for name, schema, path in zip(tables[0::3], tables[1::3], tables[2::3], strict=True):
        if name == "lines":
            table = spark.read.text(path).toDF("line")
        else:
            table = spark.read.csv(path, schema=schema, sep="\t", quote="")
        table.createTempView(name)
    rows = spark.sql(query)
    rows.selectExpr("concat_ws('\\t', *)").write.text(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
