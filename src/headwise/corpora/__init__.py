"""Files → typed, validated records."""
