// Improves pages that also work without it.
import { follow } from "./live.js";
import { sendForms } from "./forms.js";
import { handleKeys, helpComposer } from "./input.js";
import { countTicks } from "./grant.js";
import { keepTimes } from "./time.js";
import { offerCopy, tellZone } from "./org.js";
import { foresee } from "./trigger.js";
import { helpEditor } from "./workflow.js";
import { goFurther } from "./further.js";
import "./whatif.js";
import "./editor.js";
import "./grid.js";

keepTimes();
follow();
sendForms();
helpComposer();
handleKeys();
countTicks();
offerCopy();
tellZone();
foresee();
helpEditor();
goFurther();
