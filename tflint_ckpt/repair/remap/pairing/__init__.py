"""Which saved layer is which layer of the new code. Twins are layers of one kind and size.

| Evidence                    | Suffices, unless                                                  |
|-----------------------------|-------------------------------------------------------------------|
| The map                     | The weights do not fit                                            |
| The same name or attribute  | The other of the two, or the order of use, points to a twin       |
| A shared word, a lone shape | A chosen name gives way to another, or the layer is relabelled    |
| or the place in the wiring  | while a saved layer is left over                                  |
| The order, among twins      | As above; or their number differs; or two orders disagree; or     |
|                             | neighbours both have new, unnumbered labels; or they are used in  |
|                             | another order than they are made                                  |
| The old code                | Its calls, their arguments or their order differ                  |

A name may give way between two paired layers, and where every layer has a new one. An attribute
counts as a name only if it says what was learned, as `spam_head` does.
"""

from tflint_ckpt.repair.remap.pairing.matcher import Couple, Ground
from tflint_ckpt.repair.remap.pairing.parts import Part
from tflint_ckpt.repair.remap.pairing.rounds import Pairer, Pairing

__all__ = ["Couple", "Ground", "Pairer", "Pairing", "Part"]
