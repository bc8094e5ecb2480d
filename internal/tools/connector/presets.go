package connector

import (
	"remit/internal/decide/policy"
	"remit/internal/lib/money"
)

// free gives a class to tools that run on this machine, and so cost nothing.
func free(class policy.Class) Rules { return Rules{{Class: class, Price: new(money.Amount)}} }

func routineWhen(condition string) Rules { return Rules{{When: condition, Class: policy.Routine}} }

// opensPage holds for a web address. Any other, such as javascript: or data:, runs a script.
const opensPage = `!has(args.url) || !args.url.contains(":") || args.url.matches("^(?i:https?://|localhost:|about:blank$)")`

var presets = map[string]Preset{
	"browser": {
		Label: "Browser", Summary: "Opens pages and takes screenshots unasked. Clicking, typing, scripts and cookies are changes.",
		Command: []string{"npx", "-y", "@playwright/mcp@0.0.86"}, Marks: []string{"@playwright/mcp", "playwright-mcp"},
		Variables: map[string]string{
			"PLAYWRIGHT_MCP_HEADLESS": "true", "PLAYWRIGHT_MCP_ISOLATED": "true", "PLAYWRIGHT_MCP_WEBMCP": "false",
			"PLAYWRIGHT_MCP_OUTPUT_DIR": scratchFolder, "PLAYWRIGHT_MCP_FILE_PATHS": "absolute",
		},
		Inherits:     []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"},
		Programs:     map[string][]string{"PLAYWRIGHT_MCP_EXECUTABLE_PATH": {"google-chrome", "chromium", "chromium-browser"}},
		PerWorkspace: true, KeepsFiles: true,
		tools: []presetTool{
			{Names: "browser_navigate browser_tabs", Rules: routineWhen(opensPage)},
			// Headers hold cookies.
			{Names: "browser_network_request", Rules: routineWhen(`has(args.part) && args.part == "response-body"`)},
			{Rules: free(policy.Routine), Names: `browser_navigate_back browser_close browser_resize browser_emulate_media browser_hover
				browser_snapshot browser_take_screenshot browser_find browser_wait_for browser_console_messages browser_network_requests
				browser_mouse_move_xy browser_mouse_wheel browser_pdf_save`},
			{Rules: free(policy.Change), Names: `browser_navigate browser_tabs browser_network_request
				browser_click browser_drag browser_drop browser_type browser_press_key browser_fill_form browser_select_option
				browser_handle_dialog browser_evaluate browser_file_upload
				browser_mouse_click_xy browser_mouse_drag_xy browser_mouse_down browser_mouse_up browser_start_video browser_start_tracing
				browser_cookie_list browser_cookie_get browser_cookie_set browser_cookie_delete browser_cookie_clear
				browser_storage_state browser_set_storage_state
				browser_localstorage_list browser_localstorage_get browser_localstorage_set
				browser_localstorage_delete browser_localstorage_clear
				browser_sessionstorage_list browser_sessionstorage_get browser_sessionstorage_set
				browser_sessionstorage_delete browser_sessionstorage_clear`},
			// Its code runs in the connector's own process, with the user's rights, and not in the page.
			{Names: "browser_run_code_unsafe", Rules: free(policy.Opaque)},
			{Paths: []pathArgument{{"filename", policy.Write}}, Names: `browser_snapshot browser_take_screenshot browser_find
				browser_evaluate browser_console_messages browser_network_requests browser_network_request
				browser_pdf_save browser_storage_state browser_start_video`},
			{Paths: []pathArgument{{"filename", policy.Read}}, Names: "browser_run_code_unsafe browser_set_storage_state"},
			{Paths: []pathArgument{{"paths", policy.Read}}, Names: "browser_file_upload browser_drop"},
		},
	},
	"phone": {
		Label: "Phone", Summary: "Looks at an Android or iOS device unasked. Touching it is a change.",
		Command: []string{"npx", "-y", "@mobilenext/mobile-mcp@1.0.4"}, Marks: []string{"mobile-mcp", "mcp-server-mobile"},
		Variables: map[string]string{"MOBILEMCP_DISABLE_TELEMETRY": "1"}, Inherits: []string{"ANDROID_HOME", "DEVELOPER_DIR"},
		Device: true, KeepsFiles: true,
		// Uninstalling, batches and rented devices keep the classes that they declare, and have no price.
		tools: []presetTool{
			{Names: "mobile_clipboard", Rules: routineWhen("!has(args.text)")},
			{Rules: free(policy.Routine), Names: `mobile_list_available_devices mobile_list_apps mobile_get_foreground_app
				mobile_get_screen_size mobile_list_elements_on_screen mobile_take_screenshot mobile_save_screenshot
				mobile_get_device_logs mobile_get_orientation mobile_list_crashes mobile_get_crash`},
			{Rules: free(policy.Change), Names: `mobile_launch_app mobile_terminate_app mobile_install_app
				mobile_click_on_screen_at_coordinates mobile_double_tap_on_screen mobile_long_press_on_screen_at_coordinates
				mobile_press_button mobile_open_url mobile_swipe_on_screen mobile_type_keys mobile_set_orientation
				mobile_set_location mobile_clipboard mobile_start_screen_recording mobile_stop_screen_recording`},
			{Paths: []pathArgument{{"saveTo", policy.Write}}, Names: "mobile_save_screenshot mobile_get_device_logs"},
			{Paths: []pathArgument{{"output", policy.Write}}, Names: "mobile_start_screen_recording"},
			{Paths: []pathArgument{{"path", policy.Read}}, Names: "mobile_install_app"},
		},
	},
	"desktop": {
		Label: "Desktop", Summary: "Looks at this machine's screen unasked. Moving the pointer, clicking and typing are changes.",
		Command: []string{"npx", "-y", "computer-use-mcp@1.8.0"}, Marks: []string{"computer-use-mcp"}, Device: true,
		Inherits: []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"},
		tools: []presetTool{
			{Names: "computer", Rules: routineWhen(`args.action in ["get_screenshot", "get_cursor_position"]`)},
			{Names: "computer", Rules: free(policy.Change)},
		},
	},
}
