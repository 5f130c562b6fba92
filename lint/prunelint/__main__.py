from prunelint.cli.main import run

run()
