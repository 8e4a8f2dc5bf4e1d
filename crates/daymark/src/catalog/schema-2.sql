-- Format 2. NULL while neural features are off; else the folder of their weights, or '' for Hugging Face's cache.
ALTER TABLE daymark ADD COLUMN neural TEXT;
