"""What every layer needs, cheap to import: errors, JSON, folders, redaction."""
