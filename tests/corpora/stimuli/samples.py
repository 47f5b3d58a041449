"""Stimuli in SyntaxGym's JSON."""


def suite(*items, predictions=(), regions=None, name="made-up"):
    """`items`: for each, the texts of each condition's regions."""
    width = len(next(iter(items[0].values())))
    names = regions or [f"part{number}" for number in range(1, width + 1)]
    return {
        "meta": {"name": name, "metric": "sum"},
        "region_meta": {str(number): name for number, name in enumerate(names, 1)},
        "predictions": [{"type": "formula", "formula": formula} for formula in predictions],
        "items": [
            {
                "item_number": number,
                "conditions": [
                    {
                        "condition_name": condition,
                        "regions": [{"region_number": at, "content": text} for at, text in enumerate(texts, 1)],
                    }
                    for condition, texts in item.items()
                ],
            }
            for number, item in enumerate(items, 1)
        ],
    }
