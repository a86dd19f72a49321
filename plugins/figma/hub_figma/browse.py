"""Finding files: who the token is, a team's folders, a folder's files."""

from typing import Annotated

from hub.sdk import (
    Context,
    Each,
    InvalidInput,
    Json,
    Page,
    View,
    dig,
    dig_required,
    filter_allowed,
    nothing,
)
from hub_figma.connector import figma, require_user, scope
from hub_figma.failures import MissingScope

FOLDERS = ("folders:read", *scope("projects:read"))

ME = View("id handle email")
FOLDER = View("id name")
LISTED_FILE = View("key name last_modified", branches=View("key name").each("branches"))


@figma.read(scopes=scope("current_user:read"), touches=nothing, keywords="whoami account user")
async def figma_get_me(ctx: Context) -> Json:
    """Get the account that this connector acts as."""
    await require_user(ctx, "say who it is")
    return ME(await ctx.get("/v1/me"))


@figma.read(scopes=FOLDERS, keywords="projects browse workspace")
async def figma_list_folders(
    ctx: Context,
    team_id: Annotated[str | None, "Or the team page's URL; the API cannot list teams"] = None,
    folder_id: Annotated[str | None, "For its subfolders"] = None,
) -> Page:
    """List the folders (projects) of a team or of a folder."""
    if folder_id:
        answer = await ctx.get("/v2/folders/{folder_id}/folders")
    elif team_id:
        answer = await _either(ctx, "/v2/teams/{team_id}/folders", "/v1/teams/{team_id}/projects")
    else:
        raise InvalidInput(
            "Give teamId or folderId.", hint="Paste the address of the team's page in Figma."
        )
    folders = dig_required(answer, "folders" if dig(answer, "projects") is None else "projects")
    if not folders:
        ctx.note("This account sees no folders there. figma_list_files lists a folder's files.")
    return Page([FOLDER(folder) for folder in folders])


@figma.read(
    scopes=FOLDERS,
    touches=Each(lambda file: file["key"]),
    keywords="project browse designs mockups branches",
)
async def figma_list_files(ctx: Context, folder_id: Annotated[str, "Or URL"]) -> Page:
    """List the files directly in a folder (project), with their branches."""
    paths = ("/v2/folders/{folder_id}/files", "/v1/projects/{folder_id}/files")
    files = dig_required(await _either(ctx, *paths, {"branch_data": True}), "files")
    if not files:
        ctx.note("The folder itself has no files. figma_list_folders lists its subfolders.")
    rows = [{**file, "branches": _allowed_branches(ctx, file)} for file in files]
    return Page([LISTED_FILE(file) for file in rows])


def _allowed_branches(ctx: Context, file: Json) -> list[Json]:
    return filter_allowed(ctx, file.get("branches") or (), lambda branch: branch["key"], note=False)


async def _either(ctx: Context, folders: str, projects: str, query: Json = None) -> Json:
    """Projects became folders, and a token has the scope for one name or the other."""
    try:
        return await ctx.get(folders, query)
    except MissingScope as refusal:
        if set(FOLDERS).isdisjoint(refusal.held):
            raise
        return await ctx.get(projects, query)
