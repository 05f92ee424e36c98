"""The database: its tables, its connections and its migration at start."""
