"""Brings a Transformer from the Hugging Face Hub into a model's folder, and loads it from there.

Only safetensors weights and architectures built into `transformers` are accepted, so no code that
comes with a model is ever run.
"""

import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import UserError
from engine.store.files import Damaged, make_private

if TYPE_CHECKING:
    from engine.models.pretrained import Pretrained


def download(source: str, folder: Path) -> "Pretrained":
    """Copy a model, given by its name on the Hub or by a local folder, into `folder`."""
    transformers = _transformers()
    try:
        network, tokenizer = _open(transformers, source)
    except (OSError, ValueError, KeyError) as error:
        raise UserError(
            f"Could not get {source} as a causal language model: {_first_line(error)}",
            "Check the name and the network. The model must have safetensors weights, "
            "and need no code of its own; openai-community/gpt2 is one that does well.",
        ) from error
    network.save_pretrained(make_private(folder))
    tokenizer.save_pretrained(folder)
    for file in folder.iterdir():
        file.chmod(0o600)
    from engine.models.pretrained import Pretrained

    return Pretrained(network, tokenizer, _checksums(folder))


def load(folder: Path, checksums: dict[str, str]) -> "Pretrained":
    transformers = _transformers()
    if _checksums(folder) != checksums:
        raise Damaged(f"a file in {folder.name}/ is missing or does not match its checksum")
    from engine.models.pretrained import Pretrained

    return Pretrained(*_open(transformers, str(folder), local_files_only=True), checksums)


def _transformers() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        import transformers
    except ImportError:
        raise UserError(
            "Pretrained models need the transformers package, which is not installed.",
            "In nextword's source folder, run `pip install '.[transformers]'` "
            "(with pipx: `pipx inject nextword transformers`).",
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def _open(transformers: Any, source: str, **options: Any) -> tuple[Any, Any]:
    options["trust_remote_code"] = False
    config = transformers.AutoConfig.from_pretrained(source, **options)
    if not any(name.endswith(("CausalLM", "LMHeadModel")) for name in config.architectures or ()):
        raise ValueError("it was not trained to predict the next token.")
    if getattr(config, "quantization_config", None):
        raise ValueError("it is quantised, which takes code from outside transformers.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
    if tokenizer.eos_token_id is None or not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError("its tokenizer has no end token, or no tokenizer.json.")
    # Named outright, because a config file may otherwise ask for kernels from the Hub.
    options |= {"attn_implementation": "eager", "experts_implementation": "eager"}
    network = transformers.AutoModelForCausalLM.from_pretrained(
        source, use_safetensors=True, dtype="float32", **options
    )
    return network, tokenizer


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for path in folder.glob("[!.]*"):
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                checksum = zlib.crc32(block, checksum)
        checksums[path.name] = f"{checksum:08x}"
    return checksums


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") + "."
