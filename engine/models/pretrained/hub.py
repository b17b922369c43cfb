"""Brings a Transformer from the Hugging Face Hub into a model's folder, and loads it from there.

Only safetensors weights and architectures built into `transformers` are accepted, so no code that
comes with a model is ever run.
"""

import copy
import io
import os
import tempfile
import threading
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.errors import UserError, first_line
from engine.base.messages import N_, _, ngettext, sentences
from engine.base.progress import Cancelled, Progress
from engine.base.records import checked
from engine.corpus.reading import FIRST_EDITION
from engine.machine.memory import require_memory
from engine.models.stored import Stored
from engine.store.files import Damaged, make_private
from engine.store.folder import PRETRAINED_FILES

if TYPE_CHECKING:
    from engine.models.pretrained.model import Pretrained

_WHAT_WORKS = N_(
    "Check the name and the network. The model must have safetensors weights and a tokenizer, "
    "and need no code of its own; openai-community/gpt2 is one that does well."
)
_LOG_IN = N_("Accept its terms on its page at huggingface.co, and log in with `hf auth login`.")
# Named outright, because a config file may otherwise ask for kernels from the Hub.
_PLAIN_KERNELS = {"attn_implementation": "eager", "experts_implementation": "eager"}
_WEIGHTS_FILES = ("model.safetensors", "model.safetensors.index.json")
_BYTES_PER_WEIGHT = 4 * 1.2  # a float32, and a fifth more while it loads
_TOLERANCE = 0.02  # nats, for the rounding of float32 in a deep network
_PROBE = "The cat sat on the mat."  # not a message


class _Unusable(ValueError):
    """Our own reason for refusing a model, as a whole sentence."""


def download(source: str, folder: Path, progress: Progress) -> "Pretrained":
    """Copy a model from the Hub or a local folder into `folder`, once it is seen to work."""
    transformers = _transformers()
    with tempfile.TemporaryDirectory(dir=folder.parent) as downloads:
        return _copy(transformers, os.path.expanduser(source), folder, downloads, progress)


def _copy(transformers: Any, source: str, folder: Path, downloads: str, progress: Progress) -> "Pretrained":
    from engine.models.pretrained.model import Pretrained

    try:
        progress(0, _("looking for {source}", source=source))
        # The Hub's own cache is read if it has the model, and is not left with a second copy if not.
        cache = None if _is_at_hand(source) else downloads
        bar = reporting_to(progress)
        network, tokenizer = _open(transformers, source, importing=True, cache_dir=cache, tqdm_class=bar)
        progress(1, _("trying it out"))
        _check_works(Pretrained(network, tokenizer, {}))
    except (UserError, MemoryError, Cancelled):
        raise
    except Exception as error:  # hundreds of architectures fail in hundreds of ways
        reason = error.args[0] if isinstance(error, _Unusable) else _("{reason}.", reason=first_line(error))
        cause = sentences(_("Could not get {source} as a causal language model.", source=source), reason)
        raise UserError(cause, _(_LOG_IN if _is_gated(error) else _WHAT_WORKS)) from error
    progress(1, _("copying it into its folder"))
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
        raise Damaged(_("A file in {folder}/ is missing or does not match its checksum.", folder=folder.name))
    from engine.models.pretrained.model import Pretrained

    edition = checked(stored.header.get("edition", FIRST_EDITION), int)
    return Pretrained(*_open(transformers, str(folder), importing=False), checksums, edition)


def reporting_to(progress: Progress) -> type:
    """The Hub's client reports only to a tqdm bar. This kind draws nothing, and tells `progress`."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # or it starts a thread

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float = 1) -> None:
            self.n += n
            if self.unit == "B" and self.total:
                stage = _(
                    "downloading {done:,.0f} of {total:,.0f} MB", done=self.n / 1e6, total=self.total / 1e6
                )
                progress(self.n / self.total, stage)  # if this cancels, the download ends

    Bar.set_lock(threading.RLock())  # its own is multiprocessing's, which fails inside the app
    return Bar


def _transformers() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    # For a model with only .bin weights, transformers would have a service open a pull request on it.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    try:
        import transformers
    except ImportError:
        raise UserError(
            _("Pretrained models need the transformers package, which is not installed."),
            _(
                "In nextword's source folder, run `pip install '.[transformers]'` "
                "(with pipx: `pipx inject nextword transformers`)."
            ),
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
        raise _Unusable(_("It was not trained to predict the next token."))
    if getattr(config, "quantization_config", None):
        raise _Unusable(_("It is quantised, which takes code from outside transformers."))
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
    if tokenizer.eos_token_id is None or not hasattr(tokenizer, "backend_tokenizer"):
        raise _Unusable(_("Its tokenizer has no end token, or no tokenizer.json."))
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
        raise _Unusable(
            ngettext(
                "{count:,} of its weights is missing or misnamed: {name}.",
                "{count:,} of its weights are missing or misnamed, such as {name}.",
                len(missing),
                name=missing[0],
            )
        )
    return network, tokenizer


def _check_room(transformers: Any, config: Any, source: str) -> None:
    """Count the weights on torch's meta device, which holds none, before any is downloaded."""
    import torch

    with torch.device("meta"):
        empty = transformers.AutoModelForCausalLM.from_config(
            copy.deepcopy(config), trust_remote_code=False, **_PLAIN_KERNELS
        )
    require_memory(
        _BYTES_PER_WEIGHT * empty.num_parameters(),
        _("There is not enough memory to load {model}.", model=source),
        _("Choose a smaller model."),
    )


def _check_works(model: "Pretrained") -> None:
    """As the playground and the lab will: read, score, step, go back, branch, and fill the context."""
    ids = model.codec.encode_prompt(_PROBE).ids[:8]
    # With no tokenizer files, transformers makes a tokenizer of nothing but special tokens.
    if len(ids) < 3 or len(model.codec.tokens) < model.outputs / 2:
        raise _Unusable(_("Its tokenizer files are missing, or are of another model."))
    scores = model.score(ids)
    for length in [*range(len(ids)), len(ids) - 2, 1, len(ids) - 1]:
        state = model.read(ids[:length].tolist())
        if not abs(model.log_probs([state])[0, ids[length]] - scores[length]) < _TOLERANCE:
            raise _Unusable(_("It gives other probabilities token by token than for a whole text."))
    model.log_probs(model.advance([state, state], ids[:2].tolist()))
    model.log_probs([model.read([ids[0]] * (model.window - 1))])  # the stated length may be too long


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
