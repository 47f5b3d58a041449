import atexit
import gc
import sys


def main() -> None:
    # Importing torch and transformers makes a million objects that last. Searching them all for cycles, again and again
    # and once more at the exit, takes over a second. Young objects are collected as usual.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
    try:
        # Imported here, so that Ctrl-C in the first moments is as quiet as later.
        from headwise import cli
        from headwise.models.runtime.memory import reuse_freed_memory
        from headwise.termination import tidy_termination

        reuse_freed_memory()
        with tidy_termination():
            cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
