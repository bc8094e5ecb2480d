package backup

var Transient = transient
