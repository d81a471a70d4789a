"""What a study's run folder holds for the user, and how to apply it."""

from pathlib import Path

from sensaug.report.answers import index_entries
from sensaug.report.folders import write_csv
from sensaug.report.markup import Html, paragraph, tag
from sensaug.report.page import Page
from sensaug.saved.files import save_model
from sensaug.summary import Study


def how_to_apply(output: str, options: str) -> Html:
    return (
        paragraph(
            "The saved model has added rows only if they clearly won on the test data.",
            "After the test, it was fitted again on all the data.",
            f"The scores on this page come from before that fit. For a new file, this writes {output}:",
        )
        + tag("pre", "sensaug predict RUN_FOLDER new_data.csv --out predictions.csv")
        + paragraph(
            options,
            "To train elsewhere, run the study with `export: true`, or apply the recipe to other data in Python with",
            "`sensaug.load_model(RUN_FOLDER).augment(FILES)`.",
        )
    )


def save_study(page: Page, study: Study) -> None:
    """Write the summary, the tables, the data behind each figure, the model and any exports."""

    def model_and_exports(folder: Path) -> None:
        save_model(study.model, folder)
        for place, target in enumerate(study.comparison.targets if study.parameters.export else [], 1):
            number = f"_{place}" if study.comparison.failure is None else ""
            write_csv(study.training_set(target), folder / "exports" / f"training_set{number}.csv")

    page.save(study.summary | index_entries(study), model_and_exports)
