package mixtest_test

// contracts each add the handlers that watch one new peer.
var contracts = []func(*peer){
	ticksFollowOn, localTickRises, firstTimeIsRight, timeGoesForward, pauseHolds,
	matchesPair, syncsPair, peersPair, nobodyIsOverTheLimit,
	hostsRunNoSteps, inputsRunInOrder, tapsFireOnce, inputsArrive, everyTickIsPredictedOnce, stopForgetsSnapshots,
	settlesOnTheHost,
}
