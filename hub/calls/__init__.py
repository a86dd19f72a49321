"""The one path of a call, a file a stage; `path.py` puts them in order."""
