// The script of every page with a sidebar.
import { followSession } from "./person.js";
import { ticketLinks } from "./key.js";
import { follow, refresh } from "./live.js";
import { sendForms } from "./forms.js";
import { guardCards } from "./card.js";
import { helpComposer } from "./composer.js";
import { closeMenus, handleKeys } from "./input.js";
import { countTicks } from "./grant.js";
import { keepTimes } from "./time.js";
import { offerCopy, tellZone } from "./org.js";
import { showNextRuns } from "./trigger.js";
import { helpEditor } from "./workflow.js";
import { tickFolders } from "./ticks.js";
import { goFurther } from "./further.js";
import "./whatif.js";
import "./editor.js";
import "./grid.js";

keepTimes();
follow();
followSession();
ticketLinks();
guardCards();
helpComposer();
closeMenus();
handleKeys();
countTicks();
tickFolders();
offerCopy();
tellZone();
showNextRuns();
helpEditor();
sendForms(refresh); // after those that listen to the fields, since it may fill some in
goFurther();
