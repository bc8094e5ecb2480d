package judge

import "remit/internal/decide/judge/programs"

// rules judge the calls whose arguments a row cannot describe alone. A row names its rule, which then runs in
// place of applyRow. Most rules adjust the call, and end in applyRow themselves.
var rules map[programs.Rule]func(*line, *call) stream

// The rules lead back to this map, so an initialiser would be a cycle.
func init() {
	rules = map[programs.Rule]func(*line, *call) stream{
		programs.Alias:        (*line).alias,
		programs.Awk:          (*line).awk,
		programs.Cd:           (*line).cd,
		programs.Checkout:     (*line).checkout,
		programs.Children:     (*line).listItems,
		programs.Chmod:        (*line).chmod,
		programs.CmdExe:       (*line).startCmd,
		programs.Compress:     (*line).compress,
		programs.Download:     (*line).download,
		programs.Echo:         (*line).echo,
		programs.Fd:           (*line).fd,
		programs.FindFiles:    (*line).findFiles,
		programs.GitClean:     (*line).gitClean,
		programs.GitConfig:    (*line).gitConfig,
		programs.HTTPie:       (*line).httpie,
		programs.Items:        (*line).pipedItems,
		programs.Kill:         (*line).kill,
		programs.Link:         (*line).link,
		programs.Ls:           (*line).ls,
		programs.PathOf:       (*line).pathOf,
		programs.PowerShell:   (*line).startPowerShell,
		programs.Printf:       (*line).printf,
		programs.ProcessIDs:   (*line).processIDs,
		programs.ReadLine:     (*line).read,
		programs.Sed:          (*line).sed,
		programs.SetAlias:     (*line).setAlias,
		programs.Sh:           (*line).startShell,
		programs.Socat:        (*line).socat,
		programs.StartProcess: (*line).startProcess,
		programs.Tar:          (*line).tar,
		programs.Test:         (*line).testFiles,
		programs.TLSClient:    (*line).tlsClient,
		programs.Variables:    (*line).variables,
		programs.Xargs:        (*line).xargs,
	}
}
