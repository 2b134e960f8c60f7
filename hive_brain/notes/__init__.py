"""From the bytes of a markdown file to a note: properties, passages, links and tags."""
