package main

import "github.com/ebitempo/ebitempo/ebitenhook"

// A keyboard turns a seat's keys into inputs.
type keyboard struct {
	log                *clientLog
	left, right, shove *ebitenhook.Button
}

func newKeyboard(hook *ebitenhook.Hook, s seat) keyboard {
	return keyboard{s.log, ebitenhook.NewButton(hook, s.left), ebitenhook.NewButton(hook, s.right), ebitenhook.NewButton(hook, s.shove)}
}

func (k keyboard) read(consume bool) input {
	pressed := (*ebitenhook.Button).Peek
	if consume {
		pressed = (*ebitenhook.Button).Take
	}
	in := input{Shove: pressed(k.shove)}
	if pressed(k.left) || k.left.Held() {
		in.Steer--
	}
	if pressed(k.right) || k.right.Held() {
		in.Steer++
	}
	if consume {
		in.Serial = k.log.noteReading(in.Steer)
	}
	return in
}
