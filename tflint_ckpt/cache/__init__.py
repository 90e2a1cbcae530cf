"""What is kept between runs, in the user's cache folder: parsed files, and whole results."""
