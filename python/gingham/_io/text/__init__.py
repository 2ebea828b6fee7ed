"""What all readers of text share: lines, cells, numbers and the meanings of titles."""
