"""Figma's nodes as compact text from which a page can be built."""
