"""Paper-mill's breaks over five time blocks, scored both ways. After `sensaug report --all`, the fits are cached."""

from sklearn.metrics import average_precision_score

from sensaug import failure_study
from sensaug.data.failures import failure_rows
from sensaug.report.detection import alarm_row, alarms_on_test
from sensaug.tasks import find_tasks

if __name__ == "__main__":
    for name, task in find_tasks(["failure_study/paper-mill.yaml", "failure_study/paper-mill-warning.yaml"]).items():
        study = failure_study(**task)
        alarms = alarms_on_test(study, failure_rows(study.data, study.parameters.horizon)).dropna(subset="y")
        pooled = {"with all blocks ranked together": average_precision_score(alarms["y"], alarms["chance"])}
        print(name, {key: round(value, 3) for key, value in (alarm_row(study, alarms) | pooled).items()})
