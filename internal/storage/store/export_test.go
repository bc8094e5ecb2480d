package store

const WriteTurns = writeTurns
