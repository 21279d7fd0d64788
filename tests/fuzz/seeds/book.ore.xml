<?xml version="1.0"?>
<Portfolio>
<Trade id="E"><TradeType>EquityBarrierOption</TradeType><Envelope><NettingSetId>bank</NettingSetId></Envelope><EquityBarrierOptionData><OptionData><LongShort>Short</LongShort><OptionType>Put</OptionType><Style>European</Style><ExerciseDates><ExerciseDate>20271015</ExerciseDate></ExerciseDates></OptionData><BarrierData><Type>DownAndOut</Type><Levels><Level>70</Level></Levels></BarrierData><Name>ACME</Name><Currency>USD</Currency><Strike>90</Strike><Quantity>7</Quantity></EquityBarrierOptionData></Trade>
<Trade id="F"><TradeType>FxForward</TradeType><FxForwardData><ValueDate>2027-10-15</ValueDate><BoughtCurrency>EUR</BoughtCurrency><BoughtAmount>1000</BoughtAmount><SoldCurrency>USD</SoldCurrency><SoldAmount>1250</SoldAmount></FxForwardData></Trade>
</Portfolio>
