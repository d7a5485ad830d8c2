#!/usr/bin/env python
from contextsite.cli import main

if __name__ == "__main__":
    main()
