<?xml version="1.0"?>
<Portfolio>
  <Trade id="knock-out">
    <TradeType>EquityBarrierOption</TradeType>
    <Envelope>
      <CounterParty>Alder Bank</CounterParty>
      <NettingSetId>Alder Bank</NettingSetId>
    </Envelope>
    <EquityBarrierOptionData>
      <OptionData>
        <LongShort>Long</LongShort>
        <OptionType>Put</OptionType>
        <Style>European</Style>
        <ExerciseDates><ExerciseDate>2027-10-15</ExerciseDate></ExerciseDates>
      </OptionData>
      <BarrierData>
        <Type>DownAndOut</Type>
        <Levels><Level>70</Level></Levels>
      </BarrierData>
      <Name>ACME</Name>
      <Currency>USD</Currency>
      <Strike>90</Strike>
      <Quantity>5000</Quantity>
    </EquityBarrierOptionData>
  </Trade>
  <Trade id="euro-forward">
    <TradeType>FxForward</TradeType>
    <Envelope>
      <CounterParty>Alder Bank</CounterParty>
      <NettingSetId>Alder Bank</NettingSetId>
    </Envelope>
    <FxForwardData>
      <ValueDate>2027-10-15</ValueDate>
      <BoughtCurrency>EUR</BoughtCurrency>
      <BoughtAmount>1000000</BoughtAmount>
      <SoldCurrency>USD</SoldCurrency>
      <SoldAmount>1125000</SoldAmount>
    </FxForwardData>
  </Trade>
</Portfolio>
