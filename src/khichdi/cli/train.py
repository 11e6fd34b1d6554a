"""`khichdi train` and `khichdi rebuild`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from khichdi.cli.training_run import start_training_run
from khichdi.errors import InputError


def train(
    train: Annotated[Path, typer.Option(metavar="FILE", help="CoNLL-U to learn from.")],
    dev: Annotated[Path, typer.Option(metavar="FILE", help="CoNLL-U for early stopping and calibration.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the model.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="The model to start from. [default: fast]")
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from no model, with the data's own label sets.")
    ] = False,
    epochs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Passes over the data. [default: 10, or 60 from scratch]"),
    ] = None,
) -> None:
    """Fine-tune the model on your own trees, or train one for another language pair."""
    if from_scratch and model:
        raise InputError("--from-scratch starts from no model, so it does not go with --model")
    start_training_run()
    from khichdi.training.finetune import train_model

    folder = train_model(train, dev, out, base=None if from_scratch else model or "fast", epochs=epochs)
    for test, figures in folder.manifest["scores"].items():
        print(f"{test}:", ", ".join(f"{name} {value:.2f}" for name, value in figures.items()))


def rebuild(
    data: Annotated[Path, typer.Option(metavar="DIR", help="The folder of training data.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the models and checkpoints go.")],
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="Another XLM-R for the teacher, or a copy of it.")
    ] = None,
    start_from: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A folder with a fast and an accurate model, whose networks to start from."
        ),
    ] = None,
    table_only: Annotated[
        bool,
        typer.Option("--table-only", help="Only copy the fast model, with the word lists as they now are."),
    ] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="A few steps of everything, to check the set-up.")
    ] = False,
) -> None:
    """Rebuild the fast and accurate models. Run it again to resume."""
    start_training_run("rebuild")
    from khichdi.training.rebuild import QUICK, Rebuild, Recipe

    recipe = QUICK if quick else Recipe()
    builder = Rebuild(data, out, replace(recipe, encoder=encoder or recipe.encoder, start=start_from))
    if table_only:
        builder.replace_table(str(start_from / "fast") if start_from else "fast")
    else:
        builder.run()
