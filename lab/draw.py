"""The command that prints random scenarios."""

import json

import click

from lab.drawing import draw_one


@click.command()
@click.argument("seed", type=int)
@click.option("--count", default=200, help="How many scenarios.")
def main(seed: int, count: int) -> None:
    """Print a file of random scenarios, one a line. The same SEED gives the same file."""
    for number in range(1, count + 1):
        click.echo(f"- {json.dumps(draw_one(seed, number))}")


if __name__ == "__main__":
    main()
