import json
from argparse import ArgumentParser
from typing import Any

import worldmaps
from tasks.management import base


class Command(base.Command):
    help = "Print a model's probability for each next move, as a line of JSON for each sequence."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="MODEL", help="a file, a folder, a name or 'oracle'")
        parser.add_argument("file", metavar="SEQUENCES_FILE", help="one sequence or prefix a line")
        parser.add_argument("--world", required=True, help="such as midtown or manhattan")
        parser.add_argument("--heads", type=int, metavar="N", help="the model's attention heads")

    def handle(
        self, *args: Any, model: str, file: str, world: str, heads: int | None, **options: Any
    ) -> None:
        for answer in worldmaps.predict(model, file, world, heads=heads):
            if "error" in answer:
                self.stderr.write(
                    f"warning: Line {answer['line']} is not scored: {answer['error']}."
                )
            self.stdout.write(json.dumps(answer))
