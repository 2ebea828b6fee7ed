"""Tables with a row for each sample or feature: delimited text, workbooks and Parquet."""
