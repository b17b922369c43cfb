"""Brings a Transformer from the Hugging Face Hub into a model's folder, and loads it from there.

Only safetensors weights and architectures built into `transformers` are accepted, so no code that
comes with a model is ever run.
"""

import copy
import os
import tempfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.errors import UserError, first_line
from engine.base.progress import Cancelled, Progress
from engine.base.records import checked
from engine.corpus.reading import FIRST_EDITION
from engine.machine.memory import require_memory
from engine.models.stored import Stored
from engine.store.files import Damaged, make_private
from engine.store.folder import PRETRAINED_FILES

if TYPE_CHECKING:
    from engine.models.pretrained import Pretrained

_WHAT_WORKS = (
    "The model must have safetensors weights and a tokenizer, and need no code of its own; "
    "openai-community/gpt2 is one that does well."
)
_LOG_IN = "Accept its terms on its page at huggingface.co, and log in with `hf auth login`."
# Named outright, because a config file may otherwise ask for kernels from the Hub.
_PLAIN_KERNELS = {"attn_implementation": "eager", "experts_implementation": "eager"}
_WEIGHTS_FILES = ("model.safetensors", "model.safetensors.index.json")
_BYTES_PER_WEIGHT = 4 * 1.2  # a float32, and a fifth more while it loads
_TOLERANCE = 0.02  # nats, for the rounding of float32 in a deep network
_PROBE = "The cat sat on the mat."


def download(source: str, folder: Path, progress: Progress) -> "Pretrained":
    """Copy a model from the Hub or a local folder into `folder`, once it is seen to work."""
    transformers = _transformers()
    with tempfile.TemporaryDirectory(dir=folder.parent) as downloads:
        return _copy(transformers, os.path.expanduser(source), folder, downloads, progress)


def _copy(transformers: Any, source: str, folder: Path, downloads: str, progress: Progress) -> "Pretrained":
    from engine.models.download_bar import reporting_to
    from engine.models.pretrained import Pretrained

    try:
        progress(0, f"looking for {source}")
        # The Hub's own cache is read if it has the model, and is not left with a second copy if not.
        cache = None if _is_at_hand(source) else downloads
        bar = reporting_to(progress)
        network, tokenizer = _open(transformers, source, importing=True, cache_dir=cache, tqdm_class=bar)
        progress(1, "trying it out")
        _check_works(Pretrained(network, tokenizer, {}))
    except (UserError, MemoryError, Cancelled):
        raise
    except Exception as error:  # hundreds of architectures fail in hundreds of ways
        hint = _LOG_IN if _is_gated(error) else f"Check the name and the network. {_WHAT_WORKS}"
        cause = f"Could not get {source} as a causal language model: {first_line(error)}."
        raise UserError(cause, hint) from error
    progress(1, "copying it into its folder")
    tokenizer.chat_template = None  # we hold no chats, and several templates would need a folder
    network.save_pretrained(make_private(folder))
    tokenizer.save_pretrained(folder)
    for file in folder.iterdir():
        file.chmod(0o600)
    return Pretrained(network, tokenizer, _checksums(folder))


def load(stored: Stored) -> "Pretrained":
    folder = stored.folder.path / PRETRAINED_FILES
    checksums = stored.header["checksums"]
    transformers = _transformers()
    if _checksums(folder) != checksums:
        raise Damaged(f"a file in {folder.name}/ is missing or does not match its checksum")
    from engine.models.pretrained import Pretrained

    edition = checked(stored.header.get("edition", FIRST_EDITION), int)
    return Pretrained(*_open(transformers, str(folder), importing=False), checksums, edition)


def _transformers() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    # For a model with only .bin weights, transformers would have a service open a pull request on it.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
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


def _is_at_hand(source: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    if os.path.isdir(source):
        return True
    return any(isinstance(try_to_load_from_cache(source, name), str) for name in _WEIGHTS_FILES)


def _open(
    transformers: Any,
    source: str,
    *,
    importing: bool,
    cache_dir: str | None = None,
    tqdm_class: type | None = None,
) -> tuple[Any, Any]:
    options = {"trust_remote_code": False, "local_files_only": not importing, "cache_dir": cache_dir}
    config = transformers.AutoConfig.from_pretrained(source, **options)
    if not any(name.endswith(("CausalLM", "LMHeadModel")) for name in config.architectures or ()):
        raise ValueError("it was not trained to predict the next token.")
    if getattr(config, "quantization_config", None):
        raise ValueError("it is quantised, which takes code from outside transformers.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
    if tokenizer.eos_token_id is None or not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError("its tokenizer has no end token, or no tokenizer.json.")
    if importing:
        _check_room(transformers, config, source)
    network, loaded = transformers.AutoModelForCausalLM.from_pretrained(
        source,
        use_safetensors=True,
        dtype="float32",
        output_loading_info=True,
        tqdm_class=tqdm_class,
        **_PLAIN_KERNELS,
        **options,
    )
    if missing := sorted(loaded["missing_keys"]):  # transformers fills them with random numbers
        raise ValueError(f"{len(missing):,} of its weights are missing or misnamed, such as {missing[0]}.")
    return network, tokenizer


def _check_room(transformers: Any, config: Any, source: str) -> None:
    """Count the weights on torch's meta device, which holds none, before any is downloaded."""
    import torch

    with torch.device("meta"):
        empty = transformers.AutoModelForCausalLM.from_config(
            copy.deepcopy(config), trust_remote_code=False, **_PLAIN_KERNELS
        )
    require_memory(_BYTES_PER_WEIGHT * empty.num_parameters(), f"Loading {source}", "Choose a smaller model.")


def _check_works(model: "Pretrained") -> None:
    """Do what the playground and the lab will do: read, score, step, go back, branch, and fill the window."""
    ids = model.codec.encode_prompt(_PROBE).ids[:8]
    # With no tokenizer files, transformers makes a tokenizer of nothing but special tokens.
    if len(ids) < 3 or len(model.codec.tokens) < model.outputs / 2:
        raise ValueError("its tokenizer files are missing, or are of another model.")
    scores = model.score(ids)
    for length in [*range(len(ids)), len(ids) - 2, 1, len(ids) - 1]:
        state = model.read(ids[:length].tolist())
        if not abs(model.log_probs([state])[0, ids[length]] - scores[length]) < _TOLERANCE:
            raise ValueError("it gives other probabilities token by token than for a whole text.")
    model.log_probs(model.advance([state, state], ids[:2].tolist()))
    model.log_probs([model.read([ids[0]] * (model.window - 1))])  # its window may be shorter than it says


def _is_gated(error: BaseException | None) -> bool:
    from huggingface_hub.errors import GatedRepoError

    return error is not None and (isinstance(error, GatedRepoError) or _is_gated(error.__cause__))


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for path in folder.glob("[!.]*"):
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                checksum = zlib.crc32(block, checksum)
        checksums[path.name] = f"{checksum:08x}"
    return checksums
