from pysepsis.cli import run

run()
