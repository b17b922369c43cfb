"""What is kept on disk. It knows the format of a folder, and no model class."""
