package mixtest_test

// checkUnmendedPrediction turns on the contracts that package predict does not keep yet.
const checkUnmendedPrediction = false

// contracts each add the handlers that watch one new peer.
var contracts = []func(*peer){
	ticksFollowOn, localTickRises, firstTimeIsRight, timeGoesForward, pauseHolds,
	matchesPair, syncsPair, peersPair, nobodyIsOverTheLimit,
	hostsRunNoSteps, inputsRunInOrder, inputsArrive, everyTickIsPredictedOnce, stopForgetsSnapshots,
	settlesOnTheHost,
}
