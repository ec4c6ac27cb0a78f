"""Serve the page. This is the entry point of a Hugging Face Space."""

import sys

from hwdemo.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
