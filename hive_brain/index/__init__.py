"""The keyword side: a catalog of parsed notes and two search engines that follow the disk."""
