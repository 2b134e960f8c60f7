"""`assimilate`: finding files to reuse, on this machine and on GitHub."""
