#!/usr/bin/env python
import sys

from django.core.management import execute_from_command_line

from goldsmith import boot

if __name__ == "__main__":
    boot.setup()
    execute_from_command_line(sys.argv)
