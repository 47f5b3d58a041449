import sys


def main() -> None:
    try:
        # Imported here, so that Ctrl-C in the first moments is as quiet as later.
        from headwise import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
