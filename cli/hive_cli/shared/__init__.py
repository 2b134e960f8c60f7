"""What commands are made of: flags and reports in common, and their longer actions."""
