"""Makes `pip install .` at the root install all the packages. The root has no code of its own."""

from pathlib import Path

from setuptools import setup

PACKAGES = {
    "search-replace-core": "core",
    "search-replace-pydantic-ai": "pydantic_ai_adapter",
    "search-replace-langchain[agents]": "langchain_adapter",
    "search-replace-openai-agents": "openai_agents_adapter",
    "search-replace-mcp": "mcp_server",
}
folder = Path(__file__).resolve().parent / "packages"

setup(
    name="search-replace-kit",
    version="0.3.0",
    python_requires=">=3.11",
    packages=[],
    install_requires=[f"{name} @ {(folder / path).as_uri()}" for name, path in PACKAGES.items()],
)
