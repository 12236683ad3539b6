"""Tables as labs keep them: text, Parquet, workbooks and NWB."""
