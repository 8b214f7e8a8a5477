
{{PACKAGE}}

const (
	tuneNetworkReady = {{READY}}
	networkWidth     = {{WIDTH}}
	networkScale     = {{SCALE}}
)

var networkWeights = [{{COUNT}}]int16{
{{ROWS}}
}
