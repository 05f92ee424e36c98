"""Routes for datasets."""

from typing import Annotated, Literal

from fastapi import Body, Form, Query, Response

from fitwright.api.routing import (
    DatasetPath,
    Paging,
    TheCaller,
    TheContext,
    TheHub,
    download,
    example,
    file_reply,
    router,
)
from fitwright.api.uploads import MEDIA_TYPES, MULTIPART, FilesForm, saved
from fitwright.services import datasets
from fitwright.services.datasets import DatasetSummary, DatasetView, RecordsRequest, Rows
from fitwright.services.views import Page, Title

routes = router("Datasets", "engineer")

_RECORDS = {
    "name": "three runs",
    "records": [
        {"Temperature (°C)": 160, "Torque (dNm)": 12.1},
        {"Temperature (°C)": 170, "Torque (dNm)": 13.4},
        {"Temperature (°C)": 180, "Torque (dNm)": 14.2},
    ],
}


class UploadForm(FilesForm):
    name: Title | None = None


@routes.post("/datasets", status_code=201)
async def upload_dataset(
    form: Annotated[UploadForm, Form(media_type=MULTIPART)], hub: TheHub, caller: TheCaller
) -> DatasetView:
    async with saved(form.file) as files:
        return await hub.side.run(datasets.create_from_files, caller, files, form.read_options, form.name)


@routes.post("/datasets/records", status_code=201)
async def post_records(
    request: Annotated[RecordsRequest, Body(openapi_examples=example(_RECORDS))], hub: TheHub, caller: TheCaller
) -> DatasetView:
    return await hub.side.run(datasets.create_from_records, caller, request)


@routes.get("/datasets")
def list_datasets(context: TheContext, window: Paging) -> Page[DatasetSummary]:
    return datasets.list_datasets(context, window)


@routes.get("/datasets/{id}")
def get_dataset(dataset: DatasetPath, context: TheContext) -> DatasetView:
    return datasets.get_dataset(context, dataset)


@routes.get("/datasets/{id}/rows")
def read_rows(dataset: DatasetPath, context: TheContext, window: Paging) -> Rows:
    return datasets.read_rows(context, dataset, window)


@routes.get("/datasets/{id}/download", **file_reply(*MEDIA_TYPES.values(), "application/octet-stream"))
async def download_dataset(
    dataset: DatasetPath,
    hub: TheHub,
    format: Literal["csv", "xlsx", "original"] = "csv",
    file: Annotated[int, Query(ge=1, le=10**6, description="Which original, if several were uploaded.")] = 1,
) -> Response:
    if format == "original":
        name, content = await hub.side.run(datasets.original_file, dataset, file)
        return download(content, name)
    content = await hub.side.run(datasets.export_dataset, dataset, format)
    return download(content, f"{dataset}.{format}", MEDIA_TYPES[format])


@routes.delete("/datasets/{id}", status_code=204)
def delete_dataset(dataset: DatasetPath, context: TheContext, caller: TheCaller) -> None:
    """Refused while a model or a job depends on it."""
    datasets.delete_dataset(context, caller, dataset)
