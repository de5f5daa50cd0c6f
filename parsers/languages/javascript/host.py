"""What the evaluator asks of the world around a script."""

from typing import TYPE_CHECKING

from parsers.languages.javascript.syntax import Node
from parsers.languages.javascript.values import Label, Unknown, Value

if TYPE_CHECKING:
    from parsers.languages.javascript.machine import Machine


class Host:
    """What surrounds a script. This one offers nothing and knows nothing; override what is needed."""

    visits_unreached = False

    def lookup(self, name: str) -> Value:
        """A global that the language does not define, or None if it is not modelled."""
        return None

    def module(self, run: "Machine", name: str | Unknown) -> Value:
        """The result of `require(name)` or `import`."""
        run.note(f"loads the module {name if isinstance(name, str) else name.describe()}, which is not modelled")
        return Unknown()

    def decide(self, run: "Machine", condition: Unknown) -> bool | None:
        """The truth of an unknown condition, or None to have both branches followed."""
        return None

    def fails(self, run: "Machine", node: Node) -> bool:
        """Whether an operation on an unknown value throws."""
        return False

    def recall(self, label: Label) -> Value:
        """The value that a label stands for, or None if the host does not know it."""
        return None
