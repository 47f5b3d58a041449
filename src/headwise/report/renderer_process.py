"""The program that `renderer.py` starts: a Vega-Lite chart on each line in, and its SVG on each line out.

It ends when its input closes, which the system does when the parent dies. To start fast, it needs no headwise.
"""

import json
import os
import sys
from contextlib import suppress


def serve(library_folder: str) -> None:
    if sys.platform != "win32":
        import resource

        # V8 reserves 70 GB of addresses, of which it uses next to none, and aborts if it cannot.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (resource.getrlimit(resource.RLIMIT_AS)[1],) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever Vega prints is no answer
    sys.path.append(library_folder)
    import vl_convert

    for line in sys.stdin.buffer:
        try:
            answer = {"svg": vl_convert.vegalite_to_svg(line.decode(), allowed_base_urls=[])}
        except ValueError as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
