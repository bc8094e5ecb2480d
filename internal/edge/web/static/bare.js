// The script of the pages for those who are not signed in.
import "./key.js";
import { sendForms } from "./forms.js";

sendForms(async () => {});
